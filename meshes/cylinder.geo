// A cylinder of diameter 1 and the room for its wake, in unstructured curved quadrilaterals.
//   gmsh -2 cylinder.geo
Point(1) = {0, 0, 0};
For i In {0:3}
  Point(10 + i) = {0.5*Cos(i*Pi/2), 0.5*Sin(i*Pi/2), 0, 0.3};
EndFor
For i In {0:3}
  Circle(10 + i) = {10 + i, 1, 10 + (i + 1)%4};
EndFor
Point(2) = {-12, -14, 0, 5};  Point(3) = {24, -14, 0, 5};  Point(4) = {24, 14, 0, 5};  Point(5) = {-12, 14, 0, 5};
Line(1) = {2, 3};  Line(2) = {3, 4};  Line(3) = {4, 5};  Line(4) = {5, 2};
Curve Loop(1) = {1:4};  Curve Loop(2) = {10:13};
Plane Surface(1) = {1, 2};

Field[1] = Box;
Field[1].XMin = 0;  Field[1].XMax = 14;  Field[1].YMin = -1.5;  Field[1].YMax = 1.5;
Field[1].VIn = 1;  Field[1].VOut = 5;  Field[1].Thickness = 6;
Background Field = 1;
Recombine Surface{1};

Physical Curve("cylinder") = {10:13};
Physical Curve("far") = {1, 3, 4};
Physical Curve("outflow") = {2};
Physical Surface("gas") = {1};
Mesh.Smoothing = 10;
Mesh.ElementOrder = 2;
