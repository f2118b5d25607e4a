# rules/our_tree.yaml
id: our_tree
version: 1
kind: tree
title: Our ward's tree
sources:
  ours: {basis: local, note: An example with no evidence behind it.}
eligibility:
  - {cue: phase, in: [preop, postop], source: ours}
steps:
  - {if: {cue: age, at_least: 85}, then: at_risk, source: ours}
  - {if: [{cue: asa_class, at_least: 3}, {cue: frailty, in: [frail]}], then: at_risk, source: ours}
otherwise: not_flagged
examples:
  - {name: Very old, cues: {phase: preop, age: 90}, outcome: at_risk}
  - {name: Frailty decides, cues: {phase: preop, age: 70, asa_class: 3}, outcome: undetermined, needs: [frailty]}
