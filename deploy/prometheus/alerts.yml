# Made from the table of findings by scripts/alert_rules.py. Name it under rule_files.
groups:
  - name: gpubench
    rules:
      - alert: GpubenchStale
        expr: 'time() - gpubench_started_timestamp_seconds{command="health"} > 600'
        for: 0m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: gpubench health last ran {{ $value | humanizeDuration }} ago"
          description: "The file is no longer being replaced, so the health of this node's GPUs is unknown."
      - alert: GpubenchWrongData
        expr: 'gpubench_finding{code="wrong-data",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The GPU computed, stored or copied a wrong value."
      - alert: GpubenchGpuFault
        expr: 'gpubench_finding{code="gpu-fault",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The GPU stopped with an error while it ran known good code."
      - alert: GpubenchGpuHang
        expr: 'gpubench_finding{code="gpu-hang",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The GPU or its driver stopped answering."
      - alert: GpubenchCouldNotRun
        expr: 'gpubench_finding{code="could-not-run",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The test could not run, for a reason that is not the GPU's fault."
      - alert: GpubenchTooLittleMemory
        expr: 'gpubench_finding{code="too-little-memory",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The test needs more memory than is free."
      - alert: GpubenchGpuBusy
        expr: 'gpubench_finding{code="gpu-busy",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Another process is using the GPU, so it was not tested."
      - alert: GpubenchNotFinished
        expr: 'gpubench_finding{code="not-finished",allowed=""}'
        for: 5m
        labels: {severity: info}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The test ended before it had covered all that it should."
      - alert: GpubenchTestRemark
        expr: 'gpubench_finding{code="test-remark",allowed=""}'
        for: 5m
        labels: {severity: info}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "A result has a warning with no code of its own."
      - alert: GpubenchPartialLoad
        expr: 'gpubench_finding{code="partial-load",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The products did not reach full power, which on this card needs cuBLASLt to be installed."
      - alert: GpubenchRecordsNotShown
        expr: 'gpubench_finding{code="records-not-shown",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "NVML could not read the card's own records of its health."
      - alert: GpubenchSpeedNotShown
        expr: 'gpubench_finding{code="speed-not-shown",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The speed should have been judged, and was not. Most often another process used the GPU."
      - alert: GpubenchPeerLinksNotShown
        expr: 'gpubench_finding{code="peer-links-not-shown",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The links to other GPUs should have been tested, and were not."
      - alert: GpubenchNotShown
        expr: 'gpubench_finding{code="not-shown",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The memory, the arithmetic or the link to the host should have been tested, and was not."
      - alert: GpubenchNothingShown
        expr: 'gpubench_finding{code="nothing-shown",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "None of the command's tests could run, so it showed nothing about the GPU."
      - alert: GpubenchRemapFailed
        expr: 'gpubench_finding{code="remap-failed",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "A bad row of memory could not be replaced by a spare one."
      - alert: GpubenchMemoryUnrepairable
        expr: 'gpubench_finding{code="memory-unrepairable",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The memory has a fault that the card cannot repair."
      - alert: GpubenchSramErrors
        expr: 'gpubench_finding{code="sram-errors",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "On-chip memory has had more uncorrectable errors than NVIDIA allows."
      - alert: GpubenchRetiredPagesFull
        expr: 'gpubench_finding{code="retired-pages-full",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The card has retired 63 or more pages of memory, which is nearly all that it can."
      - alert: GpubenchRemapPending
        expr: 'gpubench_finding{code="remap-pending",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "A bad row of memory stays in use until the GPU is reset."
      - alert: GpubenchRetirementPending
        expr: 'gpubench_finding{code="retirement-pending",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "A bad page of memory stays in use until the GPU is reset."
      - alert: GpubenchEccUncorrectable
        expr: 'gpubench_finding{code="ecc-uncorrectable",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Memory has had an uncorrectable error since the driver was loaded."
      - alert: GpubenchRowsRemappedMany
        expr: 'gpubench_finding{code="rows-remapped-many",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The card has used 128 or more of its 512 spare rows of memory."
      - alert: GpubenchEccCorrectedMany
        expr: 'gpubench_finding{code="ecc-corrected-many",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "ECC has corrected 10,000 or more errors since the driver was loaded."
      - alert: GpubenchEccCorrected
        expr: 'gpubench_finding{code="ecc-corrected",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "ECC corrected errors while the test ran."
      - alert: GpubenchGpuLost
        expr: 'gpubench_finding{code="gpu-lost",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "A GPU has fallen off the bus, or the driver cannot reach it."
      - alert: GpubenchRebootRequired
        expr: 'gpubench_finding{code="reboot-required",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The driver reports a fault that only a reboot clears."
      - alert: GpubenchResetRequired
        expr: 'gpubench_finding{code="reset-required",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The driver asks for a reset of the GPU."
      - alert: GpubenchInforomCorrupt
        expr: 'gpubench_finding{code="inforom-corrupt",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The card's InfoROM, where it keeps its error records, is corrupt."
      - alert: GpubenchXidReset
        expr: 'gpubench_finding{code="xid-reset",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The driver reported an Xid error for which NVIDIA advises a reset."
      - alert: GpubenchXidContained
        expr: 'gpubench_finding{code="xid-contained",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "A memory error was contained to one process (Xid 94). Reset the GPU when it is convenient."
      - alert: GpubenchXidLogged
        expr: 'gpubench_finding{code="xid-logged",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The kernel log has a recent, serious Xid error for this GPU, and no sign of a reset since."
      - alert: GpubenchXidProgram
        expr: 'gpubench_finding{code="xid-program",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The driver reported an Xid error that programs usually cause, while only our code ran."
      - alert: GpubenchXidNotice
        expr: 'gpubench_finding{code="xid-notice",allowed=""}'
        for: 5m
        labels: {severity: info}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The driver reported an Xid that calls for no action by itself, or one that is not known here."
      - alert: GpubenchNvmlNoAnswer
        expr: 'gpubench_finding{code="nvml-no-answer",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "NVML stopped answering, so the card's health is unknown. A sick card can cause this."
      - alert: GpubenchNvmlError
        expr: 'gpubench_finding{code="nvml-error",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "NVML gave an internal error twice in a row in place of a reading."
      - alert: GpubenchOverheated
        expr: 'gpubench_finding{code="overheated",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The GPU is hotter than the temperature at which it cuts its own clocks."
      - alert: GpubenchThermalSlowdown
        expr: 'gpubench_finding{code="thermal-slowdown",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The hardware cut the clocks because of heat, for more than a moment."
      - alert: GpubenchPowerBrake
        expr: 'gpubench_finding{code="power-brake",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The power supply made the GPU cut its clocks, for more than a moment."
      - alert: GpubenchHardwareSlowdown
        expr: 'gpubench_finding{code="hardware-slowdown",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The hardware cut the clocks for more than a moment, and gave no reason."
      - alert: GpubenchPowerCable
        expr: 'gpubench_finding{code="power-cable",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "A power cable is not attached."
      - alert: GpubenchTooWarm
        expr: 'gpubench_finding{code="too-warm",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The GPU or its memory is over its operating temperature."
      - alert: GpubenchThermalThrottling
        expr: 'gpubench_finding{code="thermal-throttling",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The driver lowered the clocks to keep the GPU cool."
      - alert: GpubenchBriefSlowdown
        expr: 'gpubench_finding{code="brief-slowdown",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Heat or the power supply cut the clocks, but only for a moment."
      - alert: GpubenchPowerLimitLowered
        expr: 'gpubench_finding{code="power-limit-lowered",allowed=""}'
        for: 5m
        labels: {severity: info}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The power limit is set below the card's default, which makes it slower."
      - alert: GpubenchPcieVeryNarrow
        expr: 'gpubench_finding{code="pcie-very-narrow",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Under load, the PCIe link has a quarter or fewer of the lanes that both its ends have."
      - alert: GpubenchPcieNarrow
        expr: 'gpubench_finding{code="pcie-narrow",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Under load, the PCIe link has fewer lanes than both its ends have."
      - alert: GpubenchPcieSlow
        expr: 'gpubench_finding{code="pcie-slow",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Under load, the PCIe link runs at a lower generation than both its ends support."
      - alert: GpubenchPcieReplays
        expr: 'gpubench_finding{code="pcie-replays",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The PCIe link has had to resend many packets."
      - alert: GpubenchNvlinkDown
        expr: 'gpubench_finding{code="nvlink-down",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "NVLinks are down that a switch, a fabric or the node's other GPUs show should be up, or one went down during the test."
      - alert: GpubenchXidNvlink
        expr: 'gpubench_finding{code="xid-nvlink",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The driver reported an NVLink error."
      - alert: GpubenchFabricDown
        expr: 'gpubench_finding{code="fabric-down",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The GPU has not joined its NVLink fabric."
      - alert: GpubenchFabricUnhealthy
        expr: 'gpubench_finding{code="fabric-unhealthy",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The NVLink fabric has an unhealthy route, has lost bandwidth or is set up wrongly."
      - alert: GpubenchNvswitchFatal
        expr: 'gpubench_finding{code="nvswitch-fatal",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The kernel log has a recent fatal error of an NVSwitch."
      - alert: GpubenchNvlinkUnused
        expr: 'gpubench_finding{code="nvlink-unused",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Some NVLinks are down while others are up, on a GPU with no switch. A bridge may be loose or left off."
      - alert: GpubenchNvlinkErrors
        expr: 'gpubench_finding{code="nvlink-errors",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "NVLink had to resend damaged data while the test ran, or has a high rate of bit errors."
      - alert: GpubenchXidNvlinkUnit
        expr: 'gpubench_finding{code="xid-nvlink-unit",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The driver reported an error in an NVLink unit (Xids 144 to 150). Many of these are not fatal."
      - alert: GpubenchFabricRecovery
        expr: 'gpubench_finding{code="fabric-recovery",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The driver asks for the traffic between GPUs to be stopped, or the fabric is recovering."
      - alert: GpubenchFabricStarting
        expr: 'gpubench_finding{code="fabric-starting",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The GPU is still joining its NVLink fabric, within ten minutes of the driver's load."
      - alert: GpubenchNetWrongData
        expr: 'gpubench_finding{code="net-wrong-data",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Data that NCCL carried between GPUs arrived wrong."
      - alert: GpubenchNetHang
        expr: 'gpubench_finding{code="net-hang",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "A transfer by NCCL never ended, or gave an error."
      - alert: GpubenchNodeLost
        expr: 'gpubench_finding{code="node-lost",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "A node, or its worker on one GPU, stalled or died while the network was tested."
      - alert: GpubenchNcclMismatch
        expr: 'gpubench_finding{code="nccl-mismatch",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The node has another version of NCCL or gpubench than most nodes of the job, or other options."
      - alert: GpubenchNetSlow
        expr: 'gpubench_finding{code="net-slow",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Transfers by NCCL are much slower than on the other rails and nodes, or than the NIC allows."
      - alert: GpubenchNetPath
        expr: 'gpubench_finding{code="net-path",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Transfers between two GPUs are slow or never end, though each works with others. Look at the switches between them."
      - alert: GpubenchNetSockets
        expr: 'gpubench_finding{code="net-sockets",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "NCCL fell back to TCP sockets, though there are RDMA NICs."
      - alert: GpubenchNetUnsteady
        expr: 'gpubench_finding{code="net-unsteady",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "A transfer by NCCL was slow or stalled, and worked when it was tried again."
      - alert: GpubenchNicDown
        expr: 'gpubench_finding{code="nic-down",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "An RDMA port that serves the GPU is down, though it has been up or most like it are."
      - alert: GpubenchNicSlow
        expr: 'gpubench_finding{code="nic-slow",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "An RDMA port that serves the GPU has a lower link rate than most like it in the node."
      - alert: GpubenchNicFailing
        expr: 'gpubench_finding{code="nic-failing",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "During the test, an RDMA port that serves the GPU lost its link or counted errors that break connections."
      - alert: GpubenchNicErrors
        expr: 'gpubench_finding{code="nic-errors",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "During the test, an RDMA port that serves the GPU counted many damaged packets or link recoveries."
      - alert: GpubenchPeerWrongData
        expr: 'gpubench_finding{code="peer-wrong-data",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Data that was copied between two GPUs arrived wrong."
      - alert: GpubenchPeerDataLost
        expr: 'gpubench_finding{code="peer-data-lost",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Data that was copied between two GPUs never arrived. The machine's IOMMU or PCIe ACS setting is the usual cause."
      - alert: GpubenchPeerNoAccess
        expr: 'gpubench_finding{code="peer-no-access",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "NVLinks between two GPUs are up, but the driver offers no peer access."
      - alert: GpubenchPeerUnreachable
        expr: 'gpubench_finding{code="peer-unreachable",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The driver offers access to another GPU's memory, but cannot map it."
      - alert: GpubenchPeerSlow
        expr: 'gpubench_finding{code="peer-slow",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Copies with other GPUs are much slower than the links allow, or than between similar pairs in the node."
      - alert: GpubenchPeerUneven
        expr: 'gpubench_finding{code="peer-uneven",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Copies over PCIe are slow with some GPUs and normal with others. The layout of the machine may be the cause."
      - alert: GpubenchGpuMissing
        expr: 'gpubench_finding{code="gpu-missing",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Fewer GPUs are visible than there should be."
      - alert: GpubenchWrongModel
        expr: 'gpubench_finding{code="wrong-model",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The GPU is not a whole card of the model that you named with --expect-model."
      - alert: GpubenchTimeShared
        expr: 'gpubench_finding{code="time-shared",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Another process, which may be hidden from here, takes turns on the GPU. You get only a part of its speed."
      - alert: GpubenchRequirementMissed
        expr: 'gpubench_finding{code="requirement-missed",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "A figure missed a limit that you set with --require."
      - alert: GpubenchMemorySlow
        expr: 'gpubench_finding{code="memory-slow",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Copies in GPU memory are much slower than its pins allow."
      - alert: GpubenchArithmeticSlow
        expr: 'gpubench_finding{code="arithmetic-slow",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Matrix products are much slower than the card's own units allow, or than on another GPU of the same model in the node."
      - alert: GpubenchMemoryBelowNormal
        expr: 'gpubench_finding{code="memory-below-normal",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Copies in GPU memory are slower than is normal for this kind of memory, but not slow enough to prove a fault."
      - alert: GpubenchArithmeticBelowNormal
        expr: 'gpubench_finding{code="arithmetic-below-normal",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Matrix products are slower than is normal for the card's own units, or than on another GPU of the same model in the node, but not slow enough to prove a fault."
      - alert: GpubenchSmSlow
        expr: 'gpubench_finding{code="sm-slow",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "One SM is much slower than the other SMs of the same GPU."
      - alert: GpubenchClockBelowNormal
        expr: 'gpubench_finding{code="clock-below-normal",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Under load the SMs run well below their rated clock, with no power cap to explain it. The clock may have been locked."
      - alert: GpubenchClockLow
        expr: 'gpubench_finding{code="clock-low",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Under load the SMs run far below their rated clock, and a normal power cap does not explain it."
      - alert: GpubenchRunFailed
        expr: 'gpubench_finding{code="run-failed",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "A saved run failed, and its report does not say what kind of failure it was."
      - alert: GpubenchSpeedMissing
        expr: 'gpubench_finding{code="speed-missing",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "A saved result passed, but its speed is zero or missing."
      - alert: GpubenchOutlier
        expr: 'gpubench_finding{code="outlier",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The GPU is slower than the others of its model in the fleet."
      - alert: GpubenchRegression
        expr: 'gpubench_finding{code="regression",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The GPU is slower than in the baseline."
      - alert: GpubenchGettingSlower
        expr: 'gpubench_finding{code="getting-slower",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The GPU is slower than on the first days of its saved runs."
      - alert: GpubenchSpeedDrifting
        expr: 'gpubench_finding{code="speed-drifting",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The GPU has lost speed over many days, but less than the tolerance."
      - alert: GpubenchErrorsGrowing
        expr: 'gpubench_finding{code="errors-growing",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "One of the GPU's error counts grows from day to day. A burn shows whether it is failing."
      - alert: GpubenchNodeAbsent
        expr: 'gpubench_finding{code="node-absent",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "A node of the baseline gave no report, or a node of the job missed the roll call."
      - alert: GpubenchGpuAbsent
        expr: 'gpubench_finding{code="gpu-absent",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "A node has lost a GPU that it had in the baseline."
      - alert: GpubenchGpuReplaced
        expr: 'gpubench_finding{code="gpu-replaced",allowed=""}'
        for: 5m
        labels: {severity: info}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "A node has another GPU in the place of one that it had in the baseline."
      - alert: GpubenchFleetPartial
        expr: 'gpubench_finding{code="fleet-partial",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "Most nodes of the baseline gave no report. Allow this if you meant to compare a part of the fleet."
      - alert: GpubenchOddDigest
        expr: 'gpubench_finding{code="odd-digest",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "From the same inputs, the GPU computed other bits than most GPUs of its model."
      - alert: GpubenchDigestsDiffer
        expr: 'gpubench_finding{code="digests-differ",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "From the same inputs, GPUs of one model computed different bits, and there is no majority to say which is wrong."
      - alert: GpubenchTooScattered
        expr: 'gpubench_finding{code="too-scattered",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The GPU may be slow, but the others of its model are too far apart to tell."
      - alert: GpubenchOverTolerance
        expr: 'gpubench_finding{code="over-tolerance",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The GPU is slower than --tolerance allows, but by no more than this figure moves between runs. A longer test moves less."
      - alert: GpubenchUnderTested
        expr: 'gpubench_finding{code="under-tested",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The GPU has lately been tested less than the others."
      - alert: GpubenchWorkMissing
        expr: 'gpubench_finding{code="work-missing",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The GPU has not passed some of the tests that are in the baseline."
      - alert: GpubenchStaleReport
        expr: 'gpubench_finding{code="stale-report",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "A node or a GPU has no recent report."
      - alert: GpubenchOddGpuCount
        expr: 'gpubench_finding{code="odd-gpu-count",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The node has fewer GPUs than other nodes with the same cards."
      - alert: GpubenchMemoryShrank
        expr: 'gpubench_finding{code="memory-shrank",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The GPU has much less memory than it had."
      - alert: GpubenchOddSmCount
        expr: 'gpubench_finding{code="odd-sm-count",allowed=""}'
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The GPU has fewer SMs than the others of its model, or than it had."
      - alert: GpubenchOddDriver
        expr: 'gpubench_finding{code="odd-driver",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The driver differs from that of most GPUs of this model."
      - alert: GpubenchOddVbios
        expr: 'gpubench_finding{code="odd-vbios",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The VBIOS differs from that of most GPUs of this model."
      - alert: GpubenchOddPowerLimit
        expr: 'gpubench_finding{code="odd-power-limit",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The power limit differs from that of most GPUs of this model."
      - alert: GpubenchOddEccMode
        expr: 'gpubench_finding{code="odd-ecc-mode",allowed=""}'
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "The ECC mode differs from that of most GPUs of this model."
      - alert: GpubenchOtherFinding
        expr: 'gpubench_finding{code!~"wrong-data|gpu-fault|gpu-hang|could-not-run|too-little-memory|gpu-busy|not-finished|kernel-wrong|kernel-fault|kernel-slow|partly-covered|test-remark|partial-load|records-not-shown|speed-not-shown|peer-links-not-shown|not-shown|nothing-shown|remap-failed|memory-unrepairable|sram-errors|retired-pages-full|remap-pending|retirement-pending|ecc-uncorrectable|rows-remapped-many|ecc-corrected-many|ecc-corrected|gpu-lost|reboot-required|reset-required|inforom-corrupt|xid-reset|xid-contained|xid-logged|xid-program|xid-notice|nvml-no-answer|nvml-error|overheated|thermal-slowdown|power-brake|hardware-slowdown|power-cable|too-warm|thermal-throttling|brief-slowdown|power-limit-lowered|pcie-very-narrow|pcie-narrow|pcie-slow|pcie-replays|nvlink-down|xid-nvlink|fabric-down|fabric-unhealthy|nvswitch-fatal|nvlink-unused|nvlink-errors|xid-nvlink-unit|fabric-recovery|fabric-starting|net-wrong-data|net-hang|node-lost|nccl-mismatch|net-slow|net-path|net-sockets|net-unsteady|nic-down|nic-slow|nic-failing|nic-errors|peer-wrong-data|peer-data-lost|peer-no-access|peer-unreachable|peer-slow|peer-uneven|input-ambiguous|solution-inaccurate|gpu-missing|wrong-model|time-shared|requirement-missed|memory-slow|arithmetic-slow|memory-below-normal|arithmetic-below-normal|sm-slow|clock-below-normal|clock-low|run-failed|speed-missing|outlier|regression|getting-slower|speed-drifting|errors-growing|node-absent|gpu-absent|gpu-replaced|fleet-partial|odd-digest|digests-differ|too-scattered|over-tolerance|under-tested|work-missing|stale-report|odd-gpu-count|memory-shrank|odd-sm-count|odd-driver|odd-vbios|odd-power-limit|odd-ecc-mode",allowed=""}'
        for: 0m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }}{{ with $labels.gpu }} GPU {{ . }}{{ end }}: {{ $labels.code }}, action: {{ $labels.action }}"
          description: "A finding that these rules do not list. Install the rules of the newer gpubench."
