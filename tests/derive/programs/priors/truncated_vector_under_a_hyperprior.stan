data {
  int<lower=1> K;
}
parameters {
  real a;
  vector<lower=0>[K] m;
}
model {
  a ~ normal(0, 1);  // prior
  m ~ normal(a, 1) T[0, ];
}
