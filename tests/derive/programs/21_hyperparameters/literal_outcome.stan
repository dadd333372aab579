// outcomes: heights 3
transformed data {
  array[3] real heights = {1.2, -0.4, 0.7};
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  heights ~ normal(a, s);
}
