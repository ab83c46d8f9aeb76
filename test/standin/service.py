"""What a service is. Any module in services/ that decorates a class with @register is served."""

import importlib
import pkgutil
import re

from .wire import ProtocolViolation

_registry = []


def register(service_class):
    _registry.append(service_class)
    return service_class


def service_classes():
    package = importlib.import_module(".services", __package__)
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")
    return list(_registry)


class Service:
    """One instance for each StandIn, found there as services[name].

    The action DescribeThing is answered by the method on_describe_thing(call), which runs under the stand-in's lock
    and returns a Reply or raises AwsError.
    """

    name = None  # the signing name
    writes = ()  # the actions that change something
    bad_key_code = "InvalidClientTokenId"
    bad_signature_code = "SignatureDoesNotMatch"
    expired_token_code = "ExpiredToken"

    def __init__(self, standin):
        self.standin = standin

    def accepts_unsigned(self, call):
        """Whether this call, which has no signature, is for this service."""
        return False

    def parse(self, call):
        """Set call.action and call.params."""
        raise NotImplementedError

    def error_reply(self, call, error):
        raise NotImplementedError

    def answer(self, call):
        method = getattr(self, "on" + re.sub("[A-Z]", r"_\g<0>", call.action or "").lower(), None)
        if not method:
            raise ProtocolViolation("InvalidAction", f"Could not find operation {call.action}")
        return method(call)

    def region(self, call):
        return self.standin.region(call.account, call.region)
