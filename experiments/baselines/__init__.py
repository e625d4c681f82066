"""The models that NTN and HypER are compared with."""
