"""The Environment and the findings, as frozen records that go to and from JSON."""
