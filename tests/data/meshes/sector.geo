// A quarter of a ring with radii 1 and 2, in two elements. In 3D it is one element and one unit thick, and periodic.
// The other Gmsh and Abaqus files here are from Gmsh 4.15.2, with the options that their names give, as in
//   gmsh -3 -order 2 -format msh41 -bin -setnumber Mesh.SecondOrderIncomplete 1 sector.geo -o 3d_2_incomplete_41_bin.msh
//   gmsh -2 -setnumber flat 1 -order 2 -format inp -setnumber Mesh.SaveGroupsOfNodes 1 sector.geo -o 2d_2.inp
DefineConstant[flat = 0];
Point(1) = {0, 0, 0};  Point(2) = {1, 0, 0};  Point(3) = {2, 0, 0};  Point(4) = {0, 2, 0};  Point(5) = {0, 1, 0};
Line(1) = {2, 3};  Circle(2) = {3, 1, 4};  Line(3) = {4, 5};  Circle(4) = {5, 1, 2};
Curve Loop(1) = {1:4};  Plane Surface(1) = {1};
Transfinite Curve{1, 3} = 2;  Transfinite Curve{2, 4} = 3;  Transfinite Surface{1};  Recombine Surface{1};
If (flat)
  Physical Curve("Inner", 1) = {4};  Physical Curve("outer wall", 2) = {2};  Physical Curve("ends", 3) = {1, 3};
  Physical Curve("round", 4) = {2, 4};
  Physical Surface("gas", 1) = {1};
Else
  made[] = Extrude{0, 0, 1}{ Surface{1}; Layers{1}; Recombine; };
  Periodic Surface{made[0]} = {1} Translate{0, 0, 1};
  Physical Surface("Inner", 1) = {made[5]};  Physical Surface("outer wall", 2) = {made[3]};
  Physical Surface("ends", 3) = {made[2], made[4]};  Physical Surface("round", 4) = {made[3], made[5]};
  Physical Surface("low", 5) = {1};  Physical Surface("high", 6) = {made[0]};
  Physical Volume("gas", 1) = {made[1]};  Physical Volume("again", 2) = {made[1]};
EndIf
