data {
  int<lower=1> J;
}
parameters {
  real a;
  vector<lower=0>[J] m;
}
model {
  a ~ normal(0, 1);  // prior
  m ~ normal(a, 1);
}
