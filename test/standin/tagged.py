"""What load balancers and log groups have in common: an ARN, and tags with stricter rules than EC2's."""

import unicodedata

MAX_TAGS_ON_RESOURCE = 50


def is_plain(text):
    """Whether it has only letters, numbers, spaces and _.:/=+-@."""
    return all(unicodedata.category(each)[0] in "LNZ" or each in "_.:/=+-@" for each in text)


class Tagged:
    """A member of `collection`, in which its id is its key."""

    def __init__(self, region, collection, identifier, arn, tags):
        self.id = identifier
        self.arn = arn
        self.entries = dict(tags or {})
        self._lock = region.compute.lock
        self._collection = collection
        with self._lock:
            collection[identifier] = self

    def __repr__(self):
        return self.id

    def tags(self):
        with self._lock:
            return dict(self.entries)

    def set_tags(self, tags):
        with self._lock:
            self.entries.update(tags)

    def delete_tags(self, *keys):
        with self._lock:
            for key in keys:
                self.entries.pop(key, None)

    def has_room_for(self, keys):
        return sum(not key.startswith("aws:") for key in self.entries.keys() | keys) <= MAX_TAGS_ON_RESOURCE

    def vanish(self):
        with self._lock:
            self._collection.pop(self.id, None)
