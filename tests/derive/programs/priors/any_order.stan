data {
  int<lower=1> J;
}
parameters {
  vector[J] low;
  real middle;
  real top;
}
transformed parameters {
  real shifted = 2 * middle + 1;
}
model {
  low ~ normal(shifted, 1);
  middle ~ normal(top, 0.5);
  top ~ normal(0, 1);
}
