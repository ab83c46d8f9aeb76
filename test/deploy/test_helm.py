"""The Helm chart and the sidecar's values: what they render must be what ekstagd takes."""

import json
import os

import pytest
import yaml

from harness import LABEL, marked, wait_for_tags
from harness.program import CHECKOUT
from tools import VERSION, need, run

CHART = CHECKOUT / "deploy/helm/ekstagd"
CONFIG = "clusters: [prod]\ndefaults: {labels: true}\n"
REQUIRED = {"image": {"repository": "team/ekstagd"}, "config": CONFIG}


@pytest.fixture
def helm(tmp_path):
    def invoke(*arguments, status=0, **values):
        (tmp_path / "values.json").write_text(json.dumps({**REQUIRED, **values}))
        return run(need("helm"), *arguments, CHART, "--values", tmp_path / "values.json", status=status,
                   env={"HOME": str(tmp_path)})

    return invoke


def render(helm, *arguments, **values):
    return {item["kind"]: item for item in yaml.safe_load_all(helm("template", "tags", *arguments, **values).stdout)}


def pod_of(objects):
    return objects["Deployment"]["spec"]["template"]["spec"]


def mount(directory, data):
    """Lay out or update a ConfigMap as the kubelet does: each file is a link through "..data", which is swapped."""
    version = directory / f"..{len(list(directory.glob('..*')))}"
    version.mkdir(parents=True)
    for name, text in data.items():
        (version / name).write_bytes(text.encode())
        if not (directory / name).is_symlink():
            (directory / name).symlink_to(f"..data/{name}")
    (directory / "..new").symlink_to(version.name)
    os.replace(directory / "..new", directory / "..data")


def flags_of(container, volumes, config_map, root):
    """The container's flags for `run`, with its ConfigMap mounted under `root`."""
    (volume_mount,), (volume,) = container["volumeMounts"], volumes
    assert (volume["name"], volume["configMap"]["name"]) == (volume_mount["name"], config_map["metadata"]["name"])
    assert "subPath" not in volume_mount
    mount(root / volume_mount["mountPath"].lstrip("/"), config_map["data"])
    command, *flags = container["args"]
    assert command == "run"
    return [flag.replace("--config=", f"--config={root}") for flag in flags]


def chart_flags(objects, root):
    pod = pod_of(objects)
    return flags_of(pod["containers"][0], pod["volumes"], objects["ConfigMap"], root)


def effective(ekstagd, flags):
    checked = ekstagd.run("check-config", *flags, "--output", "json")
    assert checked.stderr == ""
    return checked.json()


def test_the_chart_passes_lint(helm):
    assert "0 chart(s) failed" in helm("lint", "--strict", podMonitor={"enabled": True}).stdout


def test_what_the_chart_renders_by_default(helm, ekstagd, tmp_path):
    objects = render(helm)
    assert objects.keys() == {"ServiceAccount", "ConfigMap", "Deployment"}
    assert objects["Deployment"]["spec"]["strategy"] == {"type": "Recreate"}
    assert pod_of(objects)["serviceAccountName"] == objects["ServiceAccount"]["metadata"]["name"]
    (container,) = pod_of(objects)["containers"]
    assert container["image"] == f"team/ekstagd:{VERSION}"
    config = effective(ekstagd, chart_flags(objects, tmp_path))
    assert config["defaults"]["labels"]["enabled"] is True
    assert config["listen"] == f"0.0.0.0:{container['ports'][0]['containerPort']}"


def test_the_options_reach_their_objects(helm, ekstagd, tmp_path):
    role = {"eks.amazonaws.com/role-arn": "arn:aws:iam::111122223333:role/ekstagd"}
    placement = {"tolerations": [{"operator": "Exists"}], "priorityClassName": "high", "affinity": {"nodeAffinity": {}},
                 "imagePullSecrets": [{"name": "pull"}]}
    env = [{"name": "AWS_REGION", "value": "eu-west-1"}]
    objects = render(helm, serviceAccount={"name": "tagger", "annotations": role}, podLabels={"team": "data"},
                     podMonitor={"enabled": True, "labels": {"release": "watch"}}, dryRun=True, env=env,
                     listen={"host": "[::]", "port": 9000}, **placement)
    pod, monitor = pod_of(objects), objects["PodMonitor"]
    assert placement.items() <= pod.items()
    assert pod["containers"][0]["env"] == env
    assert pod["serviceAccountName"] == objects["ServiceAccount"]["metadata"]["name"] == "tagger"
    assert objects["ServiceAccount"]["metadata"]["annotations"] == role

    labels = objects["Deployment"]["spec"]["template"]["metadata"]["labels"]
    assert {"team": "data", **monitor["spec"]["selector"]["matchLabels"]}.items() <= labels.items()
    assert monitor["metadata"]["labels"]["release"] == "watch"
    assert pod["containers"][0]["ports"] == [{"name": monitor["spec"]["podMetricsEndpoints"][0]["port"],
                                              "containerPort": 9000}]
    flags = chart_flags(objects, tmp_path)
    flags.remove("--dry-run")
    assert effective(ekstagd, flags)["listen"] == "[::]:9000"


def test_a_value_that_is_left_empty_is_no_value(helm):
    empty = dict.fromkeys(["podLabels", "podAnnotations", "env", "resources", "nodeSelector", "tolerations"])
    objects = render(helm, podMonitor={"enabled": True, "labels": None}, serviceAccount={"annotations": None}, **empty)
    labels = objects["Deployment"]["metadata"]["labels"]
    assert objects["Deployment"]["spec"]["template"]["metadata"]["labels"] == labels
    assert objects["PodMonitor"]["metadata"]["labels"] == labels
    assert "PodMonitor" not in render(helm, podMonitor=None)


def test_a_file_arrives_byte_for_byte(helm, ekstagd):
    text = "\ufeffclusters: [prod]  # {{ .x }}\r\ndefaults:\r\n  extra_tags: {a: 1.10, b: no, c: 'é\\ \"${group}'}\r\n"
    objects = render(helm, "--set-file", f"config={ekstagd.write('mine.yaml', text)}")
    assert objects["ConfigMap"]["data"] == {"ekstagd.yaml": text}


@pytest.mark.parametrize("values, complaint", [
    ({"config": ""}, "config is required"),
    ({"config": {"clusters": ["prod"]}}, "config must be text"),
    ({"image": {"repository": ""}}, "image.repository is required"),
    ({"listen": {"port": None}}, "port"),
    ({"logFormat": None}, "logFormat"),
    ({"dryrun": True}, "dryrun"),
    ({"serviceAccount": {"create": False, "annotations": {"a": "b"}}}, "needs serviceAccount.create"),
])
def test_bad_values_are_refused(helm, values, complaint):
    assert complaint in helm("template", "tags", status=1, **values).stderr


def test_an_upgrade_of_the_configuration_needs_no_new_pod_and_no_signal(helm, aws, ekstagd, tmp_path):
    group = aws.add_nodegroup("prod", "web", labels={"env": "test"}, tags={"team": "data"})
    before, after = render(helm), render(helm, config=CONFIG.replace("labels", "tags"))
    assert before["Deployment"] == after["Deployment"]

    flags = [flag for flag in chart_flags(before, tmp_path) if not flag.startswith("--listen")]
    ekstagd.spawn("run", *flags, "--interval=100ms")
    wait_for_tags(group, marked({LABEL + "env": "test"}))
    chart_flags(after, tmp_path)
    wait_for_tags(group, marked({"team": "data"}))


def test_the_sidecar_is_valid_and_has_no_probe_that_holds_its_pod_back(ekstagd, tmp_path):
    values = yaml.safe_load((CHECKOUT / "deploy/helm/cluster-autoscaler-values.yaml").read_text())
    (container,), (config_map,) = values["initContainers"], values["extraObjects"]
    assert container["restartPolicy"] == "Always"
    assert config_map["metadata"]["namespace"] == "{{ .Release.Namespace }}"
    assert container["image"].endswith(f":{VERSION}")
    assert not {"startupProbe", "readinessProbe"} & container.keys()
    config = effective(ekstagd, flags_of(container, values["extraVolumes"], config_map, tmp_path))
    assert config["listen"] == f"0.0.0.0:{container['livenessProbe']['httpGet']['port']}"
