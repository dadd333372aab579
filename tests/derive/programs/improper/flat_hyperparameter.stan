data {
  int<lower=1> J;
}
parameters {
  real centre;  // no prior draws: centre
  vector[J] m;
}
model {
  m ~ normal(centre, 1);
}
