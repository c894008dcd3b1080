// A NACA 0012 of nominal chord 1, 150 chords from a round far field, in unstructured curved quadrilaterals. As in
// Vassberg and Jameson (2010), the profile goes on until it closes.
//   gmsh -2 naca0012.geo
closed = 1.008930411365;
n = 100;
Point(1) = {0, 0, 0};
Point(2) = {closed, 0, 0};
For i In {1:n - 1}
  x = closed*(1 - Cos(Pi*i/n))/2;
  y = 0.6*(0.2969*Sqrt(x) - 0.126*x - 0.3516*x^2 + 0.2843*x^3 - 0.1015*x^4);
  Point(1000 - i) = {x, y, 0};
  Point(1000 + i) = {x, -y, 0};
EndFor
Spline(1) = {2, 1001 - n:999, 1, 1001:999 + n, 2};

Point(3) = {0.5, 0, 0};
For i In {0:3}
  Point(10 + i) = {0.5 + 150*Cos(i*Pi/2), 150*Sin(i*Pi/2), 0};
EndFor
For i In {0:3}
  Circle(10 + i) = {10 + i, 3, 10 + (i + 1)%4};
EndFor
Curve Loop(1) = {10:13};  Curve Loop(2) = {1};
Plane Surface(1) = {1, 2};

// The cells grow with the distance from the nose and from the tail.
Field[1] = MathEval;
Field[1].F = "Min(0.005 + 0.45*Sqrt(x^2 + y^2), 0.003 + 0.45*Sqrt((x - 1.009)^2 + y^2))";
Background Field = 1;
Mesh.CharacteristicLengthExtendFromBoundary = 0;
Recombine Surface{1};

Physical Curve("airfoil") = {1};
Physical Curve("far") = {10:13};
Physical Surface("gas") = {1};
Mesh.Smoothing = 10;
Mesh.ElementOrder = 3;
Mesh.HighOrderOptimize = 2;
