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

# For the score library, whose rules are off until a site turns them on.
vision_impairment: {label: Vision impairment, kind: boolean}
alcohol_abuse: {label: Alcohol abuse, kind: boolean}
stroke_or_tia: {label: Earlier stroke or TIA, kind: boolean}
infection: {label: Infection, kind: boolean}
aortic_surgery: {label: Aortic surgery, kind: boolean}
thoracic_surgery: {label: Non-cardiac thoracic surgery, kind: boolean}
in_intensive_care: {label: In intensive care, kind: boolean}
urgent_admission: {label: Urgent admission, kind: boolean}
admission_category:
  label: Admission category
  kind: category
  values: {surgical: surgical, medical: medical, trauma: trauma, neurological: neurology or neurosurgery}
coma:
  label: Coma
  kind: category
  values: {none: none, drug_induced: drug-induced, other: of another cause, combined: of both causes}
metabolic_acidosis: {label: Metabolic acidosis, kind: boolean}
respiratory_failure: {label: Respiratory failure, kind: boolean}
sedatives: {label: Sedatives, kind: boolean}
corticosteroids: {label: Corticosteroids, kind: boolean}
morphine_mg_24h: {label: Morphine in 24 hours, kind: number, range: [0, 5000], unit: mg}
apache_ii: {label: APACHE II, kind: integer, range: [0, 71]}
tics: {label: TICS, kind: integer, range: [0, 41]}
specific_activity_class: {label: Specific Activity Scale class, kind: integer, range: [1, 4]}
gds_15: {label: Geriatric Depression Scale, kind: integer, range: [0, 15]}
sodium: {label: Sodium, kind: number, range: [90, 200], unit: mmol/L}
potassium: {label: Potassium, kind: number, range: [1, 12], unit: mmol/L}
glucose: {label: Glucose, kind: number, range: [10, 2000], unit: mg/dL}
albumin: {label: Albumin, kind: number, range: [0.5, 7], unit: g/dL}
highest_urea: {label: Highest urea in 24 hours, kind: number, range: [0, 120], unit: mmol/L}
urea: {label: Urea, kind: number, range: [0, 120], unit: mmol/L}
bun_creatinine_ratio: {label: BUN-to-creatinine ratio, kind: number, range: [0, 200]}
mean_arterial_pressure: {label: Mean arterial pressure, kind: number, range: [20, 200], unit: mmHg}
