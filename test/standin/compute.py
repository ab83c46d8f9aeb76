"""The EC2 resources of one account and region, and the means for a test to arrange them."""

import bisect
import itertools
import time
from collections import defaultdict


class Resource:
    """Anything that EC2 can tag. One that is `managed` is hidden from listings that do not ask for such."""

    prefix = None
    id_filter = None  # the filter that takes ids, if its listing has one

    def __init__(self, compute, tags=None, managed=False):
        self.id = compute.next_id(self.prefix)
        self.managed = managed
        self.entries = {}  # changed only through set_tags and delete_tags, which keep the index
        self.rendered = None  # the service's cache of this resource's XML, less its tags
        self.rendered_tags = None
        self._compute = compute
        with compute.lock:
            compute.resources[self.id] = self
            bisect.insort(compute.ids[type(self)], self.id)
            self.set_tags(tags or {})

    def __repr__(self):
        return self.id

    def tags(self):
        with self._compute.lock:
            return dict(self.entries)

    def set_tags(self, tags):
        with self._compute.lock:
            for key, value in tags.items():
                self._unindex(key)
                self.entries[key] = value
                self._compute.tagged[type(self), key][value].add(self.id)
            self.rendered_tags = None

    def delete_tags(self, *keys):
        with self._compute.lock:
            for key in keys:
                self._unindex(key)
                self.entries.pop(key, None)
            self.rendered_tags = None

    def vanish(self):
        """From now on, EC2 does not know this id."""
        with self._compute.lock:
            self._compute.resources.pop(self.id, None)
            for key in self.entries:
                self._unindex(key)

    def _unindex(self, key):
        if key in self.entries:
            by_value = self._compute.tagged[type(self), key]
            by_value[self.entries[key]].discard(self.id)
            if not by_value[self.entries[key]]:
                del by_value[self.entries[key]]


class Attachment(Resource):
    instance = None
    ends_with_instance = False

    def attach(self, instance, ends_with_instance=False):
        """Move it to this instance, or with None to no instance."""
        with self._compute.lock:
            if self.instance:
                self.instance.attachments.remove(self)
                self.instance.rendered = None
            self.instance, self.ends_with_instance, self.rendered = instance, ends_with_instance, None
            if instance:
                instance.attachments.append(self)
                instance.rendered = None
            return self


class Volume(Attachment):
    prefix = "vol"
    id_filter = "volume-id"
    snapshot_id = ""  # that it was restored from
    model, size = "gp3", 20


class Interface(Attachment):
    prefix = "eni"
    id_filter = "network-interface-id"


class Snapshot(Resource):
    """One that is `public` belongs to another account."""

    prefix = "snap"
    id_filter = "snapshot-id"
    size = 20

    def __init__(self, compute, volume_id, tags=None, public=False):
        self.volume_id, self.public = volume_id, public
        super().__init__(compute, tags)


class Instance(Resource):
    """It is launched with one volume and one interface, which end with it."""

    prefix = "i"
    id_filter = "instance-id"
    model, vcpus = "m6i.large", 2

    def __init__(self, compute, tags=None, managed=False, attachment_tags=None, metadata_tags=False):
        with compute.lock:
            super().__init__(compute, tags, managed)
            self.state = "running"
            self.launched_at = self.made_at = time.time()
            self.metadata_tags = metadata_tags
            self.attachments = []
            self.volume = self.add_volume(attachment_tags, ends_with_instance=True)
            self.volume.snapshot_id = "snap-0a11ce0f7be1a6e00"  # its image's, which is Amazon's
            self.interface = self.add_interface(attachment_tags, ends_with_instance=True)

    def add_volume(self, tags=None, ends_with_instance=False):
        with self._compute.lock:
            return Volume(self._compute, tags, self.managed).attach(self, ends_with_instance)

    def add_interface(self, tags=None, ends_with_instance=False):
        with self._compute.lock:
            return Interface(self._compute, tags, self.managed).attach(self, ends_with_instance)

    def parts(self):
        return [self, self.volume, self.interface]

    def terminate(self):
        """It stays in listings, as a terminated instance does for a while."""
        with self._compute.lock:
            self.state, self.rendered = "terminated", None
            for attachment in list(self.attachments):
                if attachment.ends_with_instance:
                    attachment.vanish()
                attachment.attach(None)

    def vanish(self):
        with self._compute.lock:
            self.terminate()
            super().vanish()


class LaunchTemplate(Resource):
    prefix = "lt"

    def __init__(self, compute, name, tags=None, managed=False, **data):
        with compute.lock:
            super().__init__(compute, tags, managed)
            self.name = name
            self.versions = {}
            self.default_version = self.add_version(**data)

    def add_version(self, user_data=None, disks=None, metadata_tags=None, gives=None, **elements):
        """Return the new version's number. It takes nothing from earlier ones.

        `user_data` is text or bytes, not yet base64. `disks` maps a device name to its size in GiB, or to None for a
        mapping with no size. `gives` maps "instance", "volume" or "network-interface" to the tags that it gets at
        launch. `elements` are laid over launchTemplateData, by their XML names.
        """
        with self._compute.lock:
            number = max(self.versions, default=0) + 1
            self.versions[number] = {"user_data": user_data.encode() if isinstance(user_data, str) else user_data,
                                     "disks": disks, "metadata_tags": metadata_tags, "gives": gives or {},
                                     "elements": elements}
            return number

    def resolve(self, version):
        """The number that `version` stands for, or None."""
        names = {"$Latest": max(self.versions), "$Default": self.default_version}
        return {**{str(number): number for number in self.versions}, **names}.get(str(version))


class Compute:
    def __init__(self, lock):
        self.lock = lock
        self.resources = {}  # by id
        self.ids = defaultdict(list)  # by kind, and sorted; those that have vanished stay
        self.tagged = defaultdict(lambda: defaultdict(set))  # (kind, key) to value to ids
        self._serial = itertools.count(1)

    def next_id(self, prefix):
        return f"{prefix}-0{next(self._serial):016x}"

    def all(self, kind):
        with self.lock:
            return [resource for resource in self.resources.values() if isinstance(resource, kind)]
