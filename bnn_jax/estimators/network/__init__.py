"""What `BridgeNetwork` is made of: where the towers of `bridge` meet the solver of `cdmca`."""
