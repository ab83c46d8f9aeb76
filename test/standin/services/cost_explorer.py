"""Cost Explorer: which keys are activated as cost allocation tags."""

from ..json_protocol import JsonService
from ..paging import page
from ..service import register
from ..wire import AwsError, ProtocolViolation

MAX_KEYS = 100


@register
class CostExplorer(JsonService):
    name = "ce"
    target = "AWSInsightsIndexService"

    def __init__(self, standin):
        super().__init__(standin)
        self.statuses = {}  # "Active" or "Inactive", for each key that has reached Billing
        self.payer = standin.identity.account

    def on_list_cost_allocation_tags(self, call):
        keys = call.params["TagKeys"]
        if call.region != "us-east-1" or not 1 <= len(keys) <= MAX_KEYS:
            raise ProtocolViolation("ValidationException", f"It is in us-east-1, and takes 1 to {MAX_KEYS} keys")
        if call.account != self.payer:
            raise AwsError("AccessDeniedException", "Linked account doesn't have access to cost allocation tags.")
        listed, token = page([key for key in keys if key in self.statuses], call.params.get("NextToken"),
                             self.standin.limit_page(MAX_KEYS), ProtocolViolation("InvalidNextTokenException", ""))
        return self.reply(call, {"NextToken": token, "CostAllocationTags": [
            {"TagKey": key, "Type": "UserDefined", "Status": self.statuses[key]} for key in listed]})
