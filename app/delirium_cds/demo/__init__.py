"""The whole product on loopback, with synthetic patients."""
