#!/usr/bin/python3
"""Loads a snapshot with VTK's reader, and checks it inside its cells.

The case is a box of unit trees at the origin with the map below, degree 3 or more, rho = 2 + x/4 and vx = y.
Prints the numbers of cells, of refined cells and of ranks, and the time. With a second argument, it reads only what
the last of that many processes would.
"""
import itertools
import sys

from vtkmodules.vtkCommonCore import reference
from vtkmodules.vtkIOHDF import vtkHDFReader


def mapped(x, y, z, dimension):
    return [x + 0.05 * y * y + 0.02 * z ** 3, y + 0.03 * x ** 3, z + 0.04 * x * y if dimension == 3 else 0]


def unmapped(point, dimension):
    guess = list(point)
    for _ in range(200):
        guess = [g + (p - m) / 2 for g, p, m in zip(guess, point, mapped(*guess, dimension))]
    return guess


def check_cell(grid, number):
    cell = grid.GetCell(number)
    dimension = cell.GetCellDimension()
    assert cell.GetClassName() == ("vtkLagrangeHexahedron" if dimension == 3 else "vtkLagrangeQuadrilateral")
    size = 0.5 ** grid.GetCellData().GetArray("level").GetValue(number)
    corner = unmapped(cell.GetPoints().GetPoint(0), dimension)
    for place in itertools.product((0.1, 0.55, 0.8), repeat=3):
        position, weights = [0.0] * 3, [0.0] * cell.GetNumberOfPoints()
        cell.EvaluateLocation(reference(0), place, position, weights)
        wanted = mapped(*(c + size * p * (k < dimension) for k, (c, p) in enumerate(zip(corner, place))), dimension)
        for name, value in (("rho", 2 + wanted[0] / 4), ("vx", wanted[1]), ("p", 1)):
            array = grid.GetPointData().GetArray(name)
            position.append(sum(w * array.GetValue(cell.GetPointId(i)) for i, w in enumerate(weights)))
            wanted.append(value)
        assert max(abs(a - b) for a, b in zip(position, wanted)) < 1e-12, (number, place, position, wanted)


reader = vtkHDFReader()
reader.SetFileName(sys.argv[1])
pieces = int(sys.argv[2]) if len(sys.argv) > 2 else 1
reader.UpdatePiece(pieces - 1, pieces, 0)
mesh = reader.GetOutput()
cells = range(mesh.GetNumberOfCells())
for index in cells[::-1 - len(cells) // 100]:
    check_cell(mesh, index)
levels, ranks = (list(map(mesh.GetCellData().GetArray(name).GetValue, cells)) for name in ("level", "rank"))
print(len(cells), sum(levels), len(set(ranks)), mesh.GetFieldData().GetArray("TimeValue").GetValue(0))
