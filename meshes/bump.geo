// A channel with a Gaussian bump on its floor. The cells' order is high, so that refining them follows the curve.
//   gmsh -2 bump.geo
SetFactory("OpenCASCADE");
samples = 600;
For i In {0:samples}
  x = -1.5 + 3*i/samples;
  Point(1 + i) = {x, 0.0625*Exp(-25*x^2), 0};
EndFor
Point(1001) = {1.5, 0.8, 0};  Point(1002) = {-1.5, 0.8, 0};
Spline(1) = {1:1 + samples};
Line(2) = {1 + samples, 1001};  Line(3) = {1001, 1002};  Line(4) = {1002, 1};
Curve Loop(1) = {1:4};  Plane Surface(1) = {1};

Transfinite Curve{1, 3} = 13;
Transfinite Curve{2, 4} = 5;
Transfinite Surface{1};
Recombine Surface{1};

Physical Curve("walls") = {1, 3};
Physical Curve("outlet") = {2};
Physical Curve("inlet") = {4};
Physical Surface("gas") = {1};
Mesh.ElementOrder = 8;
