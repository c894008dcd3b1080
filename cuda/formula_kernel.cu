#define SINGLE_PRECISION 0
#define VECTORISED 0

#include "cuda/formula_kernel.cuh"

#include "formula/formula_machine.h"

namespace
{

template <class Stored>
KERNEL(1)
evaluate_formula(const GRID_CONSTANT formula_task<Stored> task)
{
    for (const int64_t point : GRID_STRIDE(x, task.items * task.nodes)) {
        const int64_t item = point / task.nodes;
        const int node = static_cast<int>(point - item * task.nodes);
        const int64_t first_value = item * task.variables * task.nodes + node;
        const int64_t place = task.first_item + (task.copies == 1 ? item : item / task.copies);

        double registers[FORMULA_REGISTERS];
        registers[INPUT_Z] = 0;
        registers[INPUT_TIME] = task.time;
        for (int m = 0, rest = node; task.uses & USES_POSITION && m < task.dimension; m++, rest /= task.points)
            registers[INPUT_X + m] =
                task.cells.size ? cell_coordinate(&task.cells[place], m, task.reference_nodes[rest % task.points])
                                : task.coordinates[(place * task.dimension + m) * task.nodes + node];
        for (int v = 0; task.uses & USES_STATE && v < task.variables; v++)
            registers[INPUT_PRIMITIVES + v] = task.values[first_value + v * task.nodes];

        for (size_t i = 0; i < task.code.size; i++)
            formula_execute(task.code[i], registers, 1, 1);
        for (int v = 0; v < task.outputs; v++)
            task.values[first_value + v * task.nodes] = static_cast<Stored>(registers[task.result[v]]);
    }
}

} // namespace

template <class Stored>
formula_task<Stored> make_formula_task(gpu_device &device, const formula &source, const mesh &host, int variables,
                                       int nodes, int64_t items)
{
    formula_task<Stored> task = {};
    task.code = device.copy_of(source.code, source.length);
    task.outputs = source.outputs;
    std::copy_n(source.result, MAX_VARIABLES, task.result);
    task.uses = source.uses;
    task.dimension = host.dimension;
    task.points = host.basis.points;
    task.variables = variables;
    task.nodes = nodes;
    task.copies = 1;
    task.items = source.outputs ? items : 0;
    std::copy_n(host.basis.nodes, MAX_POINTS, task.reference_nodes);
    return task;
}

template <class Stored>
void bind_formula_kernel(gpu_device &device, kernel<formula_task<Stored>> &target)
{
    target.bind(device, evaluate_formula<Stored>);
}

template formula_task<float> make_formula_task(gpu_device &, const formula &, const mesh &, int, int, int64_t);
template formula_task<double> make_formula_task(gpu_device &, const formula &, const mesh &, int, int, int64_t);
template void bind_formula_kernel(gpu_device &, kernel<formula_task<float>> &);
template void bind_formula_kernel(gpu_device &, kernel<formula_task<double>> &);
