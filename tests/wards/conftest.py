import pytest

from tests.support.wards import WARD, place


@pytest.fixture
def hospital(hospital, ehr):
    ehr.hold(place("4w"))
    hospital.configure(fhir={"base_url": ehr.base}, wards=[WARD])
    return hospital
