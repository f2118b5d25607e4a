# A site for the MIMIC-IV Clinical Database Demo on FHIR. docs/onboarding.md shows how it was made.

time_zone: America/New_York

code_systems:
  http://mimic.mit.edu/fhir/mimic/CodeSystem/mimic-diagnosis-icd9: http://hl7.org/fhir/sid/icd-9-cm
  http://mimic.mit.edu/fhir/mimic/CodeSystem/mimic-diagnosis-icd10: http://hl7.org/fhir/sid/icd-10-cm
  http://mimic.mit.edu/fhir/mimic/CodeSystem/mimic-procedure-icd9: http://hl7.org/fhir/sid/icd-9-cm
  http://mimic.mit.edu/fhir/mimic/CodeSystem/mimic-procedure-icd10: http://www.cms.gov/Medicare/Coding/ICD10
