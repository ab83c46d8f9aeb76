"""Following the configuration file with no signal. test/unit/test_daemon_watch.c has the timing, look by look."""

import os
import shutil
import threading
import time

import pytest

from harness import marked, wait_for_tags

HEAD = "clusters: [prod]\ninterval: 100ms\n"


def config(team):
    return f"{HEAD}defaults:\n  extra_tags: {{team: {team}}}\n"


@pytest.fixture
def group(aws):
    return aws.add_nodegroup("prod", "web")


def start(ekstagd, path):
    daemon = ekstagd.spawn("run", "--config", path, "--log-format", "json")
    daemon.wait_for("tag.added")
    return daemon


def publish(volume, revision, text):
    """As the kubelet does it: FILE -> ..data/FILE stays, and the link ..data is swapped."""
    earlier = list(volume.glob("..revision-*"))
    folder = volume / f"..revision-{revision}"
    folder.mkdir(parents=True)
    (folder / "ekstagd.yaml").write_text(text)
    os.utime(folder / "ekstagd.yaml", (0, 0))
    (volume / "..data_tmp").symlink_to(folder.name)
    (volume / "..data_tmp").replace(volume / "..data")
    if earlier:
        shutil.rmtree(*earlier)
    else:
        (volume / "ekstagd.yaml").symlink_to("..data/ekstagd.yaml")
    return volume / "ekstagd.yaml"


def test_a_config_map_is_followed_through_swaps_of_the_same_size_and_time(ekstagd, group, tmp_path):
    volume = tmp_path / "volume"
    daemon = start(ekstagd, publish(volume, 1, config("one")))
    publish(volume, 2, config("[1]"))
    daemon.wait_for("config.rejected")
    publish(volume, 3, config("two"))
    wait_for_tags(group, marked({"team": "two"}))
    assert len(daemon.events("config.reloaded")) == len(daemon.events("config.rejected")) == 1


def test_a_half_written_file_that_is_valid_removes_nothing(ekstagd, group):
    path = ekstagd.write("ekstagd.yaml", config("one"))
    daemon = start(ekstagd, path)
    times = [time.monotonic()]
    with path.open("wb", buffering=0) as file:
        file.write(HEAD.encode())
        while times[-1] - times[0] < 2.2:
            time.sleep(0.02)
            file.write(b"# still being written\n")
            times.append(time.monotonic())
        file.write(config("two").removeprefix(HEAD).encode())
    # On a loaded machine this writer may stall for so long that the file rightly counts as finished.
    stalled = any(later - earlier > 0.45 for earlier, later in zip(times, [*times[1:], time.monotonic()]))
    wait_for_tags(group, marked({"team": "two"}))
    assert stalled or daemon.events("tag.removed") == []


def test_a_pipe_is_read_once(ekstagd, group, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_text, args=(config("one"),), daemon=True).start()
    daemon = start(ekstagd, pipe)
    daemon.reload()
    assert "not a regular file" in daemon.wait_for("config.rejected")["message"]
    group.asg.delete_tags("team")
    wait_for_tags(group, marked({"team": "one"}))
