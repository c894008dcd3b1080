// The space in front of and beside a cylinder of radius 1, in 48 curved quadrilaterals.
//   gmsh -2 blunt_body.geo
Point(1) = {0, 0, 0};
Point(2) = {0, 1, 0};  Point(3) = {-1, 0, 0};  Point(4) = {0, -1, 0};
Point(5) = {0, 4, 0};  Point(6) = {-2.2, 0, 0};  Point(7) = {0, -4, 0};
Circle(1) = {2, 1, 3};  Circle(2) = {3, 1, 4};
Ellipse(3) = {5, 1, 5, 6};  Ellipse(4) = {6, 1, 7, 7};
Line(5) = {2, 5};  Line(6) = {3, 6};  Line(7) = {4, 7};
Curve Loop(1) = {5, 3, -6, -1};  Plane Surface(1) = {1};
Curve Loop(2) = {6, 4, -7, -2};  Plane Surface(2) = {2};

Transfinite Curve{1:4} = 7;
Transfinite Curve{5:7} = 5;
Transfinite Surface{1, 2};
Recombine Surface{1, 2};

Physical Curve("body") = {1, 2};
Physical Curve("inflow") = {3, 4};
Physical Curve("outflow") = {5, 7};
Physical Surface("gas") = {1, 2};
Mesh.ElementOrder = 3;
