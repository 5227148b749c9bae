"""What each kind of artifact means: its model, rules, form, changes and figures.

Nothing here knows a file format. Those are in ``_formats``.
"""
