#include "sensors/pcie_slot.h"

#include "sensors/system_text.h"

#include <math.h>

static double read_port(const struct device *device, const char *name) {
    const double number =
        line_number(system_line("/sys/bus/pci/devices/%s/../%s", device->pci_address, name));
    return number > 0 ? number : NAN;
}

// A virtual machine's port is made up, and can claim less than the link is seen to do.
static void lower_to(double port, struct reading now, struct reading *most) {
    if (port >= now.value && port < most->value) {
        most->value = port;
    }
}

bool pcie_limit_to_slot(const struct device *device, struct reading readings[SENSOR_COUNT]) {
    enum { WIDEST_SLOT = 16, CLOUD_SLOT = 8 };
    const struct reading width = readings[SENSOR_PCIE_WIDTH];
    const double port = read_port(device, "max_link_width");
    const bool seen = port >= width.value && port <= WIDEST_SLOT;
    const bool assumed =
        !seen && width.value == CLOUD_SLOT && readings[SENSOR_PCIE_MAX_WIDTH].value > CLOUD_SLOT;
    lower_to(assumed ? CLOUD_SLOT : port, width, &readings[SENSOR_PCIE_MAX_WIDTH]);
    // 2.5, 5 and 8 GT/s are generations 1 to 3, and each later one doubles.
    lower_to(round(log2(read_port(device, "max_link_speed"))), readings[SENSOR_PCIE_GENERATION],
             &readings[SENSOR_PCIE_MAX_GENERATION]);
    return assumed;
}
