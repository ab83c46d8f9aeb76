"""A stand-in for AWS on one loopback port, for tests, the demo and benchmarks.

    with StandIn() as aws:
        group = aws.add_nodegroup("prod", "gpu", labels={"env": "test"})
        aws.inject(faults.error("Throttling"), action="CreateOrUpdateTags")
        subprocess.run(command, env=aws.environment())
        print(group.asg.tags(), aws.writes())

It follows AWS's published API definitions. Where those are silent, the choice made here is a guess.
"""

from . import faults
from .app import ACCOUNT, REGION, StandIn
from .process import StandInProcess
from .tls import make_certificate
from .wire import AwsError, Reply

__all__ = ["ACCOUNT", "REGION", "AwsError", "Reply", "StandIn", "StandInProcess", "faults", "make_certificate"]
