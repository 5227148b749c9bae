"""The names of the changes, each with the words of its headline.

They stand apart from `changes.py`, so that the kind can be declared without loading that.
"""

OF_STEPS = {
    "collective.header": "the header",
    "collective.connections": "connections",
    "collective.steps": "steps",
    "collective.waits": "waits",
    "collective.buffers": "buffer sizes",
}
OF_MODULES = {
    "collective.reducer": "other reductions",
    "collective.groups": "other groups of devices",
    "collective.unreduced": "lost reductions",
    "collective.added": "new collectives",
    "collective.removed": "collectives that are gone",
    "collective.runs": "other numbers of runs",
    "collective.resized": "other sizes",
    "collective.type": "other element types",
    "collective.kind": "other kinds of collective",
    "collective.combined": "arrays that are combined in another way",
}
