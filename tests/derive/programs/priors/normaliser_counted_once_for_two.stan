// drawn by: mcmc
data {
  int<lower=1> J;
}
parameters {
  real a;
  vector<lower=0>[J] m;
}
model {
  a ~ normal(0, 1);  // prior
  target += normal_lpdf(m | a, 1) - normal_lccdf(0 | a, 1);
}
