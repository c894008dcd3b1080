// A plate from x = 0 to 1, with cells that shrink toward it and toward its leading edge.
//   gmsh -2 flat_plate.geo
Point(1) = {-1, 0, 0};  Point(2) = {0, 0, 0};  Point(3) = {1, 0, 0};
Point(4) = {-1, 1, 0};  Point(5) = {0, 1, 0};  Point(6) = {1, 1, 0};
Line(1) = {2, 1};  Line(2) = {2, 3};  Line(3) = {5, 4};  Line(4) = {5, 6};
Line(5) = {1, 4};  Line(6) = {2, 5};  Line(7) = {3, 6};
Curve Loop(1) = {-1, 6, 3, -5};  Plane Surface(1) = {1};
Curve Loop(2) = {2, 7, -4, -6};  Plane Surface(2) = {2};

Transfinite Curve{1, 3} = 9 Using Progression 2;
Transfinite Curve{2, 4} = 23 Using Progression 1.2;
Transfinite Curve{5:7} = 12 Using Progression 1.7;
Transfinite Surface{1, 2};
Recombine Surface{1, 2};

Physical Curve("ahead") = {1};
Physical Curve("plate") = {2};
Physical Curve("top") = {3, 4};
Physical Curve("inlet") = {5};
Physical Curve("outlet") = {7};
Physical Surface("gas") = {1, 2};
