"""The tags that tests expect. The marker is worked out here from its documented format."""

import base64
import hashlib

from standin.services.autoscaling import tags_of
from standin.state import eks_tags

LABEL = "k8s.io/cluster-autoscaler/node-template/label/"
TAINT = "k8s.io/cluster-autoscaler/node-template/taint/"
MARKER = "ekstagd:owner:default"


def marker_value(keys):
    hashes = {base64.urlsafe_b64encode(hashlib.sha256(key.encode()).digest())[:5] for key in keys}
    return "1:" + b"".join(sorted(hashes)).decode()


def marked(tags, owner="default"):
    """These tags, and the marker that owns them."""
    return {**tags, f"ekstagd:owner:{owner}": marker_value(tags)}


def added_tags(group):
    """The tags of a node group's Auto Scaling group, less EKS's own, which must be intact."""
    tags, own = group.asg.tags(), eks_tags(group.cluster, group.name)
    assert {key: tags.get(key) for key in own} == own, "a tag of EKS's was changed"
    return {key: value for key, value in tags.items() if key not in own}


def written_keys(call):
    return [tag["Key"] for tag in tags_of(call)]
