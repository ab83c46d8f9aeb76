"""Following the configuration file with no signal. test/unit/test_daemon_watch.c has the timing, look by look."""

import os
import shutil
import threading
import time

import pytest

from harness import marked, wait_for_tags, wait_until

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


def write_slowly(aws, path, head, rest):
    """Keep adding to the file for as long as the daemon takes to look at it twice. False if this writer stalled."""
    times, enough = [time.monotonic()], len(aws.calls_to("DescribeAutoScalingGroups")) + 25
    with path.open("wb", buffering=0) as file:
        file.write(head.encode())

        def add_a_line():
            file.write(b"# still being written\n")
            times.append(time.monotonic())
            return len(aws.calls_to("DescribeAutoScalingGroups")) >= enough

        wait_until(add_a_line, "more listings")
        file.write(rest.encode())
    return all(later - earlier < 0.45 for earlier, later in zip(times, [*times[1:], time.monotonic()]))


def test_a_half_written_file_that_is_valid_removes_nothing(aws, ekstagd, group):
    path = ekstagd.write("ekstagd.yaml", config("team-0"))
    daemon = start(ekstagd, path)
    # After a stall the file rightly counts as finished, so that attempt shows nothing.
    for attempt in range(1, 6):
        removed = daemon.events("tag.removed")
        steady = write_slowly(aws, path, HEAD, config(f"team-{attempt}").removeprefix(HEAD))
        wait_for_tags(group, marked({"team": f"team-{attempt}"}))
        if steady:
            break
    assert steady, "the machine is too busy to write a file steadily"
    assert daemon.events("tag.removed") == removed


def test_a_pipe_is_read_once(ekstagd, group, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_text, args=(config("one"),), daemon=True).start()
    daemon = start(ekstagd, pipe)
    daemon.reload()
    assert "not a regular file" in daemon.wait_for("config.rejected")["message"]
    group.asg.delete_tags("team")
    wait_for_tags(group, marked({"team": "one"}))
