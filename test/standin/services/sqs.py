"""SQS: receiving, with long polls, and deleting."""

import json
import secrets
import threading
import time
from collections import deque
from dataclasses import dataclass

from ..json_protocol import JsonService
from ..service import register
from ..wire import AwsError, ProtocolViolation

MAX_BATCH = 10
MAX_WAIT = 20


class Queues(dict):
    """By name."""


@dataclass
class Message:
    body: str
    sent: float  # since the epoch
    visible_at: float = 0


class Queue:
    """Its URL has a host on loopback where nothing listens, so a client that sends anything there fails."""

    def __init__(self, standin, region, name="ekstagd"):
        self.url = f"http://sqs.{region.name}.localhost:1/{region.account}/{name}"
        self.visibility = 30
        self.longest_wait = MAX_WAIT  # a test may cut polls short
        self.polls = 0  # that are waiting now
        self._standin = standin
        self._waiting = deque()
        self._in_flight = {}  # by receipt
        self._arrival = threading.Condition(standin.lock)
        region.state(Queues)[name] = self

    def __len__(self):
        """The messages that are not deleted."""
        with self._arrival:
            return len(self._waiting) + len(self._in_flight)

    def send(self, *bodies):
        """Each is text, or a document."""
        texts = [body if isinstance(body, str) else json.dumps(body) for body in bodies]
        with self._arrival:
            self._waiting.extend(Message(text, self._standin.now()) for text in texts)
            self._arrival.notify_all()

    def receive(self, count, wait, is_wanted, visibility=None):
        """Receipts and their messages. It gives up the stand-in's lock while it waits."""
        deadline = time.monotonic() + min(wait, self.longest_wait)
        self.polls += 1
        while not self._has_visible() and time.monotonic() < deadline and is_wanted():
            self._arrival.wait(0.1)
        self.polls -= 1
        count = min(count, len(self._waiting)) if is_wanted() else 0
        taken = {secrets.token_urlsafe(48) + "+/=": self._waiting.popleft() for _ in range(count)}
        for message in taken.values():
            message.visible_at = time.monotonic() + (self.visibility if visibility is None else visibility)
        self._in_flight.update(taken)
        return taken

    def delete(self, receipt):
        self._in_flight.pop(receipt, None)

    def _has_visible(self):
        for receipt in [each for each, message in self._in_flight.items() if message.visible_at <= time.monotonic()]:
            self._waiting.append(self._in_flight.pop(receipt))
        return bool(self._waiting)


@register
class Sqs(JsonService):
    name = "sqs"
    target = "AmazonSQS"
    content_type = "application/x-amz-json-1.0"

    def on_receive_message(self, call):
        count, wait = call.params.get("MaxNumberOfMessages", 1), call.params.get("WaitTimeSeconds", 0)
        if not 1 <= count <= MAX_BATCH or not 0 <= wait <= MAX_WAIT:
            raise ProtocolViolation("InvalidParameterValue", "MaxNumberOfMessages or WaitTimeSeconds is out of range")
        timed = "SentTimestamp" in call.params.get("MessageSystemAttributeNames", ())
        taken = self._queue(call).receive(count, wait, lambda: self.standin.is_connected(call),
                                          call.params.get("VisibilityTimeout"))
        messages = [{"MessageId": secrets.token_hex(16), "ReceiptHandle": receipt, "Body": message.body,
                     **({"Attributes": {"SentTimestamp": str(int(message.sent * 1000))}} if timed else {})}
                    for receipt, message in taken.items()]
        return self.reply(call, {"Messages": messages} if messages else {})

    def on_delete_message_batch(self, call):
        entries = call.params["Entries"]
        if not 1 <= len({entry["Id"] for entry in entries}) == len(entries) <= MAX_BATCH:
            raise ProtocolViolation("BatchEntryIdsNotDistinct", f"A batch has 1 to {MAX_BATCH} distinct ids")
        queue = self._queue(call)
        for entry in entries:
            queue.delete(entry["ReceiptHandle"])
        return self.reply(call, {"Successful": [{"Id": entry["Id"]} for entry in entries], "Failed": []})

    def _queue(self, call):
        *_, account, name = call.params["QueueUrl"].split("/")
        queue = self.standin.region(account, call.region).state(Queues).get(name)
        if queue is None:
            raise AwsError("com.amazonaws.sqs#QueueDoesNotExist", "The specified queue does not exist.")
        return queue
