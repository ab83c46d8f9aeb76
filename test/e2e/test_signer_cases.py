"""Requests that AWS's signing suite lacks. botocore must give the signatures that unit/test_aws_sigv4.c expects."""

import json
from pathlib import Path
from urllib.parse import parse_qsl

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

CASES = Path(__file__).resolve().parents[1] / "data/signer_cases.json"
TIME = "20300131T120000Z"


def sign_with_botocore(case):
    request = AWSRequest("GET", f"https://{case['host']}{case['path']}", headers={"X-Amz-Date": TIME},
                         params=parse_qsl(case["query"], keep_blank_values=True))
    request.context["timestamp"] = TIME
    signer = SigV4Auth(Credentials("id", "secret"), "eks", "eu-west-1")
    return signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)


def test_botocore_gives_the_recorded_signatures():
    cases = json.loads(CASES.read_text())
    assert cases
    assert [sign_with_botocore(case) for case in cases] == [case["signature"] for case in cases]
