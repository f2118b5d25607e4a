// Our pre-op tree and Charlson index, tuned for cql-execution: each type is retrieved once, and the diagnoses
// are reduced to one list of codes before any value set is asked. It reads tidy records only: no partial dates,
// worded answers, doubtful diagnoses or failed searches, and one operation. Null is "undetermined".
library Preop version '1'
using FHIR version '4.0.1'

valueset "charlson_mi": 'charlson_mi'
valueset "charlson_chf": 'charlson_chf'
valueset "charlson_pvd": 'charlson_pvd'
valueset "charlson_cevd": 'charlson_cevd'
valueset "charlson_dementia": 'charlson_dementia'
valueset "charlson_cpd": 'charlson_cpd'
valueset "charlson_rheum": 'charlson_rheum'
valueset "charlson_pud": 'charlson_pud'
valueset "charlson_mld": 'charlson_mld'
valueset "charlson_diab": 'charlson_diab'
valueset "charlson_diabwc": 'charlson_diabwc'
valueset "charlson_plegia": 'charlson_plegia'
valueset "charlson_renal": 'charlson_renal'
valueset "charlson_canc": 'charlson_canc'
valueset "charlson_msld": 'charlson_msld'
valueset "charlson_metacanc": 'charlson_metacanc'
valueset "charlson_aids": 'charlson_aids'
valueset "charlson": 'charlson'
valueset "operation": 'operation'
valueset "peripheral": 'peripheral'
valueset "scores": 'scores'

context Patient

define function ToCode(coding FHIR.Coding): System.Code { system: coding.system.value, code: coding.code.value }

define Diagnoses:
  flatten (
    [Condition: "charlson"] C
      where C.verificationStatus is null or C.verificationStatus.coding[0].code.value = 'confirmed'
      return all (C.code.coding X return all ToCode(X))
  )

define Charlson:
  if not exists Diagnoses then 0 else
    (if Diagnoses in "charlson_mi" then 1 else 0)
    + (if Diagnoses in "charlson_chf" then 1 else 0)
    + (if Diagnoses in "charlson_pvd" then 1 else 0)
    + (if Diagnoses in "charlson_cevd" then 1 else 0)
    + (if Diagnoses in "charlson_dementia" then 1 else 0)
    + (if Diagnoses in "charlson_cpd" then 1 else 0)
    + (if Diagnoses in "charlson_rheum" then 1 else 0)
    + (if Diagnoses in "charlson_pud" then 1 else 0)
    + (if Diagnoses in "charlson_msld" then 3 else if Diagnoses in "charlson_mld" then 1 else 0)
    + (if Diagnoses in "charlson_diabwc" then 2 else if Diagnoses in "charlson_diab" then 1 else 0)
    + (if Diagnoses in "charlson_plegia" then 2 else 0)
    + (if Diagnoses in "charlson_renal" then 2 else 0)
    + (if Diagnoses in "charlson_metacanc" then 6 else if Diagnoses in "charlson_canc" then 2 else 0)
    + (if Diagnoses in "charlson_aids" then 6 else 0)

define Operation:
  Coalesce(
    First([ServiceRequest: "operation"] S where S.status.value = 'active' return all ToCode(S.code.coding[0])),
    First(
      [Procedure: "operation"] P
        where P.status.value = 'completed' and (P.performed as FHIR.Period).end.value >= Now() - 7 days
        return all ToCode(P.code.coding[0])
    )
  )

define Scores:
  [Observation: "scores"] O
    where O.status.value in { 'preliminary', 'final', 'amended', 'corrected' }
    return all {
      code: O.code.coding[0].code.value,
      taken: (O.effective as FHIR.dateTime).value,
      score: (O.value as FHIR.integer).value
    }
    sort by taken

define Asa: Last(Scores S where S.code = '97816-3' and S.taken >= Now() - 180 days).score
define FrailtyScale: Last(Scores S where S.code = '763264000' and S.taken >= Now() - 365 days).score

define Eligible: CalculateAgeInYearsAt(Patient.birthDate.value, Today()) >= 65 and Operation is not null
define Flagged: Charlson > 1 or (not (Operation in "peripheral") and (Asa >= 3 or FrailtyScale >= 4))

define Answer: {
  charlson: Charlson,
  outcome: case
    when not Eligible then 'not_applicable'
    when Flagged is null then 'undetermined'
    when Flagged then 'at_risk'
    else 'not_flagged'
  end
}
