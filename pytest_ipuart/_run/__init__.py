"""The one driver. A front end makes jobs, has a ``Run`` do them, and shows the ``Outcome``."""
