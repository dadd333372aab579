// outcomes: y 5
// check: units
data {
  int<lower=0> N;
  vector<lower=0>[N] se;
  vector[N] y;
}
parameters {
  real m;
}
model {
  m ~ normal(y[1], 2);  // prior; no prior draws: y
  y ~ normal(m, se);
}
