"""From a file of JSON to an execution plan."""

from collections.abc import Sequence

from ..._core.format import Options
from ..._core.source import Source
from ..._kinds.collective.plans.language import SIZE_KEYS
from ..._kinds.collective.plans.model import Plan
from ..._kinds.collective.plans.wording import Listing
from ..._kinds.collective.size_limits import refuse_beyond_limits
from .document import Data, document_of
from .resolving import resolve


def plan_of(source: Source, options: Options) -> Plan:
    document = document_of(source.text)
    _refuse_beyond_limits(document["gpus"])
    header, gpus, flaws = resolve(document)
    operations = [each for gpu in gpus for block in gpu.blocks for each in block]
    return Plan(
        header,
        gpus,
        _listing=Listing(operations, source.text),
        _flaws=flaws,
        _max_bytes=options.get("max_bytes"),
    )


def _refuse_beyond_limits(gpus: Sequence[Data]) -> None:
    largest = max((gpu.get(key, 0) for gpu in gpus for key in SIZE_KEYS.values()), default=0)
    refuse_beyond_limits(len(gpus), largest, in_all=0, line=None)
