"""The daemon, with a listing of many pages."""

from harness import added_tags, wait_for_passes, wait_for_tags


def test_tampering_is_seen_on_every_page_and_the_rest_is_left_alone(aws, ekstagd):
    aws.page_size = 2
    groups = aws.region().add_fleet("prod", 5)
    ekstagd.apply(defaults={"tags": True})
    synced = list(map(added_tags, groups))
    daemon = ekstagd.start(defaults={"tags": True}, refresh="1h")
    wait_for_passes(aws)
    for group, tags in list(zip(groups, synced))[::2]:
        group.asg.delete_tags("team")
        wait_for_tags(group, tags)
    wait_for_passes(aws)
    assert list(map(added_tags, groups)) == synced
    assert len(aws.writes()) == 5 + 3
    assert [event["group"] for event in daemon.events("drift.detected")] == [group.name for group in groups[::2]]
