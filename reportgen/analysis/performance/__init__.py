"""How one model does: by class, along its curves, in calibration, and in its mistakes."""
