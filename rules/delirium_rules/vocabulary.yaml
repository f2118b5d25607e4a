# A range holds what is plausible, not what is normal. A value outside it makes the cue unknown.

age: {label: Age, kind: integer, range: [0, 125], unit: years}
phase:
  label: Stage of care
  kind: category
  values:
    preop: before surgery
    postop: after surgery
    inpatient: in hospital without an operation
    none: no operation or stay

surgery_site:
  label: Surgical site
  kind: category
  values: {intracranial: intracranial, body_cavity: body cavity, peripheral: peripheral}
cardiac_surgery: {label: Cardiac surgery, kind: boolean}
emergency: {label: Emergency operation, kind: boolean}

charlson_index: {label: Charlson index, kind: integer, range: [0, 33]}
cognitive_impairment: {label: Cognitive impairment, kind: boolean}
previous_delirium: {label: Previous delirium, kind: boolean}
hip_fracture: {label: Hip fracture, kind: boolean}

asa_class: {label: ASA class, kind: integer, range: [1, 6]}
frailty:
  label: Frailty
  kind: category
  values: {robust: robust, pre_frail: pre-frail, frail: frail}
clinical_frailty_scale: {label: Clinical Frailty Scale, kind: integer, range: [1, 9]}
mmse: {label: MMSE, kind: number, range: [0, 30]}  # prorated totals have fractions
moca: {label: MoCA, kind: number, range: [0, 30]}
mini_cog: {label: Mini-Cog, kind: integer, range: [0, 5]}

anaesthesia_minutes: {label: Anaesthesia time, kind: number, range: [0, 1440], unit: min}
blood_loss_ml: {label: Blood loss, kind: number, range: [0, 30000], unit: mL}
extubation_minutes: {label: Time to extubation, kind: number, range: [0, 10080], unit: min}
icu_admission: {label: ICU admission, kind: boolean}
nlr: {label: Neutrophil-to-lymphocyte ratio, kind: number, range: [0, 200]}

delirium_screen:
  label: Delirium screen
  kind: category
  values: {positive: positive, negative: negative, unassessable: unassessable, not_done: not done}
