// A round duct of radius 0.5 that bends by 90 degrees around the z axis at a distance of 2, in 30 curved hexahedra.
//   gmsh -3 duct.geo
Point(1) = {2, 0, 0};
For i In {0:3}
  angle = (i + 0.5)*Pi/2;
  Point(10 + i) = {2 + 0.25*Cos(angle), 0, 0.25*Sin(angle)};
  Point(20 + i) = {2 + 0.5*Cos(angle), 0, 0.5*Sin(angle)};
EndFor
For i In {0:3}
  Line(10 + i) = {10 + i, 10 + (i + 1)%4};
  Circle(20 + i) = {20 + i, 1, 20 + (i + 1)%4};
  Line(30 + i) = {10 + i, 20 + i};
EndFor
For i In {0:3}
  Curve Loop(1 + i) = {30 + i, 20 + i, -(30 + (i + 1)%4), -(10 + i)};
  Plane Surface(1 + i) = {1 + i};
EndFor
Curve Loop(5) = {10:13};  Plane Surface(5) = {5};
Transfinite Curve{:} = 2;
Transfinite Surface{:};
Recombine Surface{:};

// For each surface, this lists the far end, the volume and the four sides.
made[] = Extrude{{0, 0, 1}, {0, 0, 0}, Pi/2}{ Surface{1:5}; Layers{6}; Recombine; };
Physical Surface("inlet") = {1:5};
Physical Surface("outlet") = {made[{0:24:6}]};
Physical Surface("wall") = {made[{3:21:6}]};
Physical Volume("gas") = {made[{1:25:6}]};
Mesh.ElementOrder = 3;
