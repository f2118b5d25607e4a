"""The FHIR resources that we write. They are built with fhir.resources, which checks them."""

from typing import Any

from fhir.resources.R4B.servicerequest import ServiceRequest


def draft_order(system: str, code: str, display: str) -> dict[str, Any]:
    """An unsigned order, whose subject is still to be set."""
    concept = {"coding": [{"system": system, "code": code, "display": display}], "text": display}
    order = {"status": "draft", "intent": "order", "code": concept, "subject": {"display": "the patient"}}
    written: dict[str, Any] = ServiceRequest.model_validate(order).model_dump(mode="json")
    return written
