"""groundkit turns messy, changing documents into a searchable collection."""

import os

# Dependencies read these when they are imported, so they are set before any of them can be.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
