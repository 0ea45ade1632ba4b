"""The mathematics: counts → score, weights and calibration. No file, socket or clock."""
