parameters {
  real<lower=0.2, upper=4> top;
  real<lower=0, upper=1> m;
}
model {
  m ~ uniform(0, top);
}
