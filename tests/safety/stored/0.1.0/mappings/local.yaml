# mappings/local.yaml
frailty:
  codes: ["https://ehr.example.org/flowsheet|2210"]
  answers:  # charted words in any letter case, or coded answers
    Vulnerable: pre_frail
    "https://ehr.example.org/answers|F0": robust
  within_days: 180

blood_loss_ml:
  codes: ["https://ehr.example.org/flowsheet|3001"]
  units: {Milliliter: 1, Liter: 1000}  # the factor to the cue's own unit

anaesthesia_minutes:  # recorded as two events, Observations or Procedures
  start: ["https://ehr.example.org/events|anaesthesia-start"]
  stop: ["https://ehr.example.org/events|anaesthesia-stop"]

icu_admission:  # once you list names, every other named place is not intensive care
  names: [SICU, "*Intensive Care*"]

delirium_screen:  # CAM-ICU and Nu-DESC have no standard code
  instruments:
    cam_icu: {codes: ["https://ehr.example.org/flowsheet|7001"]}
  answers: {Delirious: positive, RASS too low: unassessable}
