parameters {
  real angle;  // no prior draws: angle
}
model {
  angle ~ von_mises(0, 2);
}
