"""The model that runs on this machine, through mistral.rs."""
