parameters {
  real<lower=1, upper=3> m;
  real<lower=0.5, upper=1> share;
  real<lower=2> nu;
  real<lower=0> skewed;
}
model {
  m ~ gamma(2, 1);
  share ~ beta(2, 5);
  nu ~ exponential(0.1);
  skewed ~ gumbel(0, 1);
}
