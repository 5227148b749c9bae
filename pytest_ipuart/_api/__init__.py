"""The public API, which the package's top level exports."""

from .._core.artifact import Artifact as Artifact
from .._core.changes import Change as Change
from .._core.findings import Finding as Finding
from .._kinds.alloc.model import Alloc as Alloc
from .._kinds.collective.model import Collective as Collective
from .._kinds.partition.model import Partition as Partition
from .._kinds.patch.model import Patches as Patches
from .artifacts import ArtifactError as ArtifactError
from .artifacts import Buffer as Buffer
from .artifacts import Drift as Drift
from .artifacts import alloc_from_buffers as alloc_from_buffers
from .artifacts import check as check
from .artifacts import collectives_of as collectives_of
from .artifacts import diff as diff
from .artifacts import from_dict as from_dict
from .artifacts import load as load
from .artifacts import loads as loads
from .artifacts import partition_from_session as partition_from_session
from .assertions import ArtifactWarning as ArtifactWarning
from .assertions import assert_alloc_legal as assert_alloc_legal
from .assertions import assert_collective_complete as assert_collective_complete
from .assertions import assert_collectives as assert_collectives
from .assertions import assert_partition as assert_partition
from .assertions import assert_patches_in_bounds as assert_patches_in_bounds
