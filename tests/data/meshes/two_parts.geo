// A channel, whose ends are periodic, and a closed box of the same size above it. Gmsh 4.8.4 made two_parts_*.msh of it.
For i In {0:1}
  k = 4*i;
  Point(k + 1) = {0, 2*i, 0}; Point(k + 2) = {2, 2*i, 0}; Point(k + 3) = {2, 2*i + 1, 0}; Point(k + 4) = {0, 2*i + 1, 0};
  Line(k + 1) = {k + 1, k + 2}; Line(k + 2) = {k + 2, k + 3}; Line(k + 3) = {k + 4, k + 3}; Line(k + 4) = {k + 1, k + 4};
  Curve Loop(i + 1) = {k + 1, k + 2, -k - 3, -k - 4}; Plane Surface(i + 1) = {i + 1};
EndFor
Transfinite Curve{:} = 3; Transfinite Surface{:}; Recombine Surface{:};
Periodic Curve{2} = {4} Translate{2, 0, 0};
Physical Curve("ends") = {2, 4}; Physical Curve("walls") = {1, 3, 5, 7};
Physical Curve("box_right") = {6}; Physical Curve("box_left") = {8}; Physical Surface("gas") = {1, 2};
